"""Records with their fields marked, in the forms in which people make them."""
