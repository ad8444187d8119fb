"""What an audit learns from running pods beyond their manifests."""
