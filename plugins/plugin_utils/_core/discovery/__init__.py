"""An inventory made from what runs."""
