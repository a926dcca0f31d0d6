"""The actions that a model may choose, in an AI step or in the chat."""

from firmspace.assistant.tools import TOOLS, WRITES, offer
from rules.actions.tools.mail import SendEmailTool, SendInvoiceTool
from rules.actions.tools.records import AddNoteTool, CreateTaskTool, MoveDealTool

offer(CreateTaskTool(), AddNoteTool(), MoveDealTool(), SendEmailTool(), SendInvoiceTool())
