"""From running text to dependency trees."""
