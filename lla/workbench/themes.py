"""The routes of the Themes screen."""

from lla.workbench.jobs import Routes

routes = Routes()
