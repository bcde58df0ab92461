"""The routes of the Jury screen."""

from lla.workbench.jobs import Routes

routes = Routes()
