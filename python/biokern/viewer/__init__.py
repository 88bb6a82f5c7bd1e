"""The napari plugin, which needs ``biokern[viewer]``. ``biokern-view FILE`` opens it."""
