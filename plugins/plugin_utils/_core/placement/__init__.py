"""Works out where pods may land, and whether they all find a node."""
