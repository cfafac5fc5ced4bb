"""From texts to results, whatever computes them: batches, lexicons and notices."""
