from django import template

from firmspace.monitoring import heartbeats

register = template.Library()
register.simple_tag(heartbeats.silences)
