"""The routes of the Start screen."""

from lla.workbench.jobs import Routes

routes = Routes()
