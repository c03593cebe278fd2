"""What the driver is told by each goal: its objective, what must stay, and how a result is judged."""
