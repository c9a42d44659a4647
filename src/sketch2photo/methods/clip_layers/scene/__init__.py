"""What a drawing shows, and where: its things, its horizon, and the words that belong to each."""
