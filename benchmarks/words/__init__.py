"""Words beside the peers and the published figures."""
