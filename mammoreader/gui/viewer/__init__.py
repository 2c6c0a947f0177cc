"""The image widget, and the window of `mammoreader view`."""
