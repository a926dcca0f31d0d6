from . import activity, deals, pipelines, values
