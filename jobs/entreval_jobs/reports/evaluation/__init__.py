"""What the reports of an evaluation say: the province's, and each university's."""
