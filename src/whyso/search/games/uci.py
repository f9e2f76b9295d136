"""The Universal Chess Interface, for Xiangqi."""
