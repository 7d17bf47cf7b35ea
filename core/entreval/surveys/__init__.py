"""Student surveys: reading answers, checking them, and the models trained on them."""
