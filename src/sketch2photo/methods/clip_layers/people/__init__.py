"""People, of whom the planner saw too few: a drawn face or figure is read, and a rough photo of it is made by rule."""
