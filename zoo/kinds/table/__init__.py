"""Rows of tables as people have them: numbers, dates, categories and short texts, with gaps."""
