"""Reports: described once as a `document.Report`, then rendered."""
