"""The games that come with whyso: their notation, their pictures, and their rules in words."""
