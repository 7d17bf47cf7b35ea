"""Workbooks for universities and experts to fill in. `entreval.study.returns` reads them back."""
