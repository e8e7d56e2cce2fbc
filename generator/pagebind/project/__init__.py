"""What surrounds the stages: a run's inputs, its library, the manifest and the atomic output."""
