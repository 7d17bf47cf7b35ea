"""Reading tables as people save them, and writing tables that spreadsheets open safely."""
