"""The ways of making a picture, one folder each. `sketch2photo.method_specs` lists them."""
