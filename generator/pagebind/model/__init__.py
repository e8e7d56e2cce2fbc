"""What the stages hand to one another: declarations, the API, a library's profile and the plan."""
