"""Pictures out: results, their names, and contact sheets."""
