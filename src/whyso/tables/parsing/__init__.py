"""The parts of the table reader: one module for each file format and each kind of spelling."""
