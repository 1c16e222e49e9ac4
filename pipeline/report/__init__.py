"""The report model, its figures, and its renderers for HTML, LaTeX and the terminal."""
