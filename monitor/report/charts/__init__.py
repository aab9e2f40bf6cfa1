"""Charts as SVG data URIs, one file a family. Titles and legends are left to the templates."""
