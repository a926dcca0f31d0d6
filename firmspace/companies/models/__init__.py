from .company import Company, Operation, Plan
from .invitation import Invitation
from .member import Member, Role
from .receipt import Receipt, SentForm
from .token import Token
from .user import User
from .values import Constant, Variable
