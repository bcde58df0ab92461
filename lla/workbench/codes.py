"""The routes of the Codes screen."""

from lla.workbench.jobs import Routes

routes = Routes()
