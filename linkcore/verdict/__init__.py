"""Pure: observations in, class and reason out."""
