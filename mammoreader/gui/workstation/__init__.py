"""The one workstation widget, for the viewer, the reading window and the coordinator."""
