"""`weam serve`: TF Serving's REST protocol and one page. Nothing here needs TensorFlow."""
