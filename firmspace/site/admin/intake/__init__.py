from . import forms, hooks, submissions
