"""`whyso label`: fill the blanks in a column of classes, and say which rows to label next."""
