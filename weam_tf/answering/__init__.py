"""Turns texts into results, whatever computes them: batches, lexicons and notices."""
