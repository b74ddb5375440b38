"""What users hand us: checking it, scaling it, and serving its rows in blocks."""
