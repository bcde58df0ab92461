"""The routes of the Share screen."""

from lla.workbench.jobs import Routes

routes = Routes()
