"""The routes of the Copies screen."""

from lla.workbench.jobs import Routes

routes = Routes()
