# Model-labelled questions, each written before it was searched. The last five kinds are about the two small folders.
# They were at hand while the constants were chosen, so they do not count as unseen.

paraphrase:
  - ask: "Which body owns the rights to the language and promotes it?"
    document: faq/general
    phrase: "independent non-profit organization"
  - ask: "What does a plus sign at the end of a release number mean?"
    document: faq/general
    phrase: "These are unreleased versions"
  - ask: "How can I keep the separators when I break a string apart with a regex?"
    document: howto/regex
    phrase: "also need to know what the delimiter was"
  - ask: "Can I poll ordinary files together with network connections on Windows?"
    document: howto/sockets
    phrase: "works with sockets only"
  - ask: "What happens when several coroutines in one group crash?"
    document: library/asyncio-task
    phrase: "exceptions are combined in an"
  - ask: "I want a lightweight record whose items I can get by label rather than by number"
    document: library/collections
    phrase: "access fields by name instead of position"
  - ask: "Where does the dict-based CSV reader get its column headers if I give none?"
    document: library/csv
    phrase: "values in the first row of file"
  - ask: "How do I strip the time zone from a timestamp without shifting the clock?"
    document: library/datetime
    phrase: "create a naive datetime from an aware"
  - ask: "Who authored the BLAKE2 code that ships with Python?"
    document: library/hashlib
    phrase: "stdlib implementation is based on"
  - ask: "How do I stop not-a-number values from being written to JSON?"
    document: library/json
    phrase: "If *allow_nan* is"
  - ask: "Which compression types can I choose when packing a folder into a tarball?"
    document: library/shutil
    phrase: "*format* is the archive format"
  - ask: "How can I forbid queries from reading certain fields in SQLite?"
    document: library/sqlite3
    phrase: "each attempt to access a column"
  - ask: "Can I make a password-protected zip?"
    document: library/zipfile
    phrase: "cannot create an encrypted file"
  - ask: "How do I write a def that takes any amount of positional inputs?"
    document: tutorial/controlflow
    phrase: "arbitrary number of arguments"
  - ask: "How do I bring a library that I installed up to its newest release?"
    document: tutorial/venv
    phrase: "upgrade the package to the latest version"
  - ask: "Why can't a list be the key of a hash map?"
    document: faq/design
    phrase: "Only immutable elements can be used as dictionary keys"
  - ask: "Does Python come with something for building desktop windows and buttons?"
    document: faq/gui
    phrase: "interface to the Tcl/Tk widget set"
  - ask: "Which operations are safe to do from several threads without a mutex?"
    document: faq/library
    phrase: "atomic from the point of view"
  - ask: "How do I keep my log from growing forever on disk?"
    document: howto/logging
    phrase: "RotatingFileHandler"
  - ask: "Why do I need four backslashes in a pattern to find just one?"
    document: howto/regex
    phrase: "to match a literal backslash"
  - ask: "Can an INI setting continue over more than one row?"
    document: library/configparser
    phrase: "values can span multiple lines"
  - ask: "Why do my INI keys lose their capital letters?"
    document: library/configparser
    phrase: "returns a lower-case version"
  - ask: "How do I keep the original name and docstring of a function that I decorate?"
    document: library/functools
    phrase: "convenience function for invoking"
  - ask: "How long should the random value be that I mix in when hashing passwords?"
    document: library/hashlib
    phrase: "about 16 or more bytes"
  - ask: "How do I join a folder and a file name with path objects?"
    document: library/pathlib
    phrase: "slash operator helps create child paths"
  - ask: "How do I duplicate a folder into a destination that is already there?"
    document: library/shutil
    phrase: "copying operation will continue"
  - ask: "Who came up with semaphores?"
    document: library/threading
    phrase: "Dijkstra"
  - ask: "Can I run some code automatically whenever I open the REPL?"
    document: tutorial/appendix
    phrase: "executed every time the interpreter is started"
  - ask: "Can I ship only bytecode without my .py files?"
    document: tutorial/modules
    phrase: "(compiled only) distribution"
  - ask: "What turns a folder into something importable?"
    document: tutorial/modules
    phrase: "treat directories containing the file as packages"
  - ask: "How do I detect a key being pressed on Windows without waiting?"
    document: faq/windows
    phrase: "checks whether a keyboard hit is present"
  - ask: "Why do both the logger and the handler have a threshold?"
    document: howto/logging
    phrase: "Why are there two"
  - ask: "I need a ring buffer that drops the oldest entries"
    document: library/collections
    phrase: "discarded from the opposite end"
  - ask: "How do I load a Latin-1 spreadsheet export with the csv module?"
    document: library/csv
    phrase: "decode a file using a different encoding"
  - ask: "Can I work with backslash-style paths while on Linux?"
    document: library/pathlib
    phrase: "manipulate Windows paths on a Unix machine"
  - ask: "How can I get query results that I can index by field name in SQLite?"
    document: library/sqlite3
    phrase: "access by column name and index"
  - ask: "Is it safe to unzip something that a stranger sent me?"
    document: library/zipfile
    phrase: "Never extract archives from untrusted"
  - ask: "What capitalisation style should my identifiers follow?"
    document: tutorial/controlflow
    phrase: "UpperCamelCase"
  - ask: "What's wrong with star imports?"
    document: tutorial/modules
    phrase: "unknown set of names"
  - ask: "How do I record my project's dependencies so that others can reproduce them?"
    document: tutorial/venv
    phrase: "put this list in a"
  - ask: "Where in my source should the import lines go?"
    document: faq/programming
    phrase: "Import modules at the top of a file"
  - ask: "Should an async function swallow the error it gets when it is aborted?"
    document: library/asyncio-task
    phrase: "should generally be propagated"

exact:
  - ask: "What does PYTHONHASHSEED do?"
    document: using/cmdline
    phrase: "envvar:: PYTHONHASHSEED"
  - ask: "Tell me about PYTHONPYCACHEPREFIX please"
    document: using/cmdline
    phrase: "envvar:: PYTHONPYCACHEPREFIX"
  - ask: "What is -X importtime?"
    document: using/cmdline
    phrase: "to show how long each import takes"
  - ask: "conflicting option string(s)"
    document: library/argparse
    phrase: "conflicting option string(s)"
  - ask: "When would I use parse_known_args?"
    document: library/argparse
    phrase: "method:: ArgumentParser.parse_known_args"
  - ask: "UnpicklingError: global 'builtins.eval' is forbidden"
    document: library/pickle
    phrase: "'builtins.eval' is forbidden"
  - ask: "SyntaxError: did you forget parentheses around the comprehension target?"
    document: tutorial/datastructures
    phrase: "did you forget parentheses"
  - ask: "My nightly job died with ValueError: I/O operation on closed file."
    document: tutorial/inputoutput
    phrase: "I/O operation on closed file"
  - ask: "UnicodeDecodeError: 'utf-8' codec can't decode byte 0x80"
    document: howto/unicode
    phrase: "can't decode byte 0x80"
  - ask: "extendleft"
    document: library/collections
    phrase: "method:: extendleft"
  - ask: "Could you explain QUOTE_NONNUMERIC to me?"
    document: library/csv
    phrase: "data:: QUOTE_NONNUMERIC"
  - ask: "Dialect.doublequote"
    document: library/csv
    phrase: "attribute:: Dialect.doublequote"
  - ask: "date.toordinal"
    document: library/datetime
    phrase: "method:: date.toordinal"
  - ask: "A customer reported a ProcessLookupError yesterday, what is it?"
    document: library/exceptions
    phrase: "exception:: ProcessLookupError"
  - ask: "How does itertools.dropwhile work?"
    document: library/itertools
    phrase: "function:: dropwhile"
  - ask: "with_stem"
    document: library/pathlib
    phrase: "method:: PurePath.with_stem"
  - ask: "random.expovariate"
    document: library/random
    phrase: "function:: expovariate"
  - ask: "I need some help with ignore_patterns"
    document: library/shutil
    phrase: "function:: ignore_patterns"
  - ask: "CREATE_NEW_PROCESS_GROUP"
    document: library/subprocess
    phrase: "data:: CREATE_NEW_PROCESS_GROUP"
  - ask: "A colleague suggested DETACHED_PROCESS. What does it mean?"
    document: library/subprocess
    phrase: "data:: DETACHED_PROCESS"
  - ask: "ZipInfo.external_attr meaning"
    document: library/zipfile
    phrase: "attribute:: ZipInfo.external_attr"

off_topic:
  - ask: "How long should I boil an egg?"
  - ask: "Who won the World Cup in 2018?"
  - ask: "How do I change a flat tyre?"
  - ask: "What will the weather be like tomorrow?"
  - ask: "Should I put my savings in an index fund?"
  - ask: "When did the Roman Empire fall?"
  - ask: "How do I file my tax return?"
  - ask: "What is the best way to lose weight?"
  - ask: "My landlord will not return my deposit. What can I do?"
  - ask: "How do I get a wine stain out of a shirt?"
  - ask: "How often should I water a cactus?"
  - ask: "Where can I buy train tickets to Berlin?"
  - ask: "I need a name for my new bakery"
  - ask: "What are the rules of chess?"
  - ask: "Thanks, that was helpful!"
  - ask: "Wie spät ist es in Tokio?"

near_topic:
  - ask: "How do I define a foreign key in a Django model?"
  - ask: "How does the borrow checker work in Rust?"
  - ask: "How do I train a neural network with PyTorch?"
  - ask: "What is the difference between let and var in JavaScript?"
  - ask: "How do I define a route in Flask?"
  - ask: "How do I undo my last git commit?"
  - ask: "How do I use std::unique_ptr in C++?"
  - ask: "How do I upload a file to S3 with boto3?"
  - ask: "How do I set up streaming replication in PostgreSQL?"
  - ask: "What is numpy broadcasting?"
  - ask: "How do I configure nginx as a reverse proxy?"
  - ask: "How do I validate a field with pydantic?"
  - ask: "How do I start a thread in C#?"
  - ask: "npm ERR! ERESOLVE unable to resolve dependency tree"
  - ask: "How do I loop over files in a bash script?"
  - ask: "How do I click a button with Selenium?"

follow_up:
  - after: "What does PYTHONHOME do?"
    ask: "and PYTHONSAFEPATH?"
    document: using/cmdline
    phrase: "envvar:: PYTHONSAFEPATH"
  - after: "How do I create a temporary file?"
    ask: "What about a directory?"
    document: library/tempfile
    phrase: "TemporaryDirectory("
  - after: "What does lru_cache do?"
    ask: "How do I clear it?"
    document: library/functools
    phrase: "cache_clear"
  - after: "How do I sort a list?"
    ask: "and in descending order?"
    document: howto/sorting
    phrase: "flag descending sorts"
  - after: "What is a deque?"
    ask: "Is it thread-safe?"
    document: library/collections
    phrase: "Deques support thread-safe"
  - after: "How do I get a file's extension with pathlib?"
    ask: "and the name without it?"
    document: library/pathlib
    phrase: "without its suffix"
  - after: "Are there private variables in Python classes?"
    ask: "Why not?"
    document: tutorial/classes
    phrase: "don't exist in Python"

change_of_topic:
  - after: "What does lru_cache do?"
    ask: "Best pizza in Naples?"
  - after: "How do I sort a list?"
    ask: "And what is the capital of Peru?"
  - after: "What is the pickle module for?"
    ask: "Is that restaurant expensive?"
  - after: "How do I start an asyncio task?"
    ask: "And who painted the Mona Lisa?"
  - after: "What does PYTHONHOME do?"
    ask: "Also, any tips for jet lag?"
  - after: "How do I parse command-line arguments?"
    ask: "Do cats dream?"

in_handbook:
  - ask: "Can I keep vacation days for next year?"
    document: leave
    phrase: "carry over"
  - ask: "When do I need a medical certificate?"
    document: leave
    phrase: "doctor's note"
  - ask: "We are adopting a child. How much time off is there?"
    document: leave
    phrase: "sixteen weeks"
  - ask: "Do contractors get paid leave?"
    document: leave
    phrase: "no paid leave"
  - ask: "Where do I put my bike?"
    document: office
    phrase: "Bicycles"
  - ask: "When does the office close?"
    document: office
    phrase: "7:00 to 20:00"
  - ask: "A client is coming to see me tomorrow, do guests need anything?"
    document: office
    phrase: "sign in at reception"
  - ask: "May I fly business class?"
    document: expenses
    phrase: "economy class"
  - ask: "What is EX-12?"
    document: expenses
    phrase: "EX-12"
  - ask: "Hello! When do I get a new computer?"
    document: equipment
    phrase: "every three years"
  - ask: "Why is my account locked?"
    document: equipment
    phrase: "five wrong attempts"
  - ask: "Do I have to use the VPN in a cafe?"
    document: equipment
    phrase: "public network"

not_in_handbook:
  - ask: "Do we get a Christmas bonus?"
  - ask: "Is there a canteen?"
  - ask: "Can I use the printer?"
  - ask: "How does the stock option plan work?"
  - ask: "What time is it?"
  - ask: "Who founded the company?"
  - ask: "How do I grow tomatoes?"
  - ask: "Is there a budget for training courses?"
  - ask: "How many days are there in a leap year?"
  - ask: "What does ERR_1234 mean?"
  - ask: "I need some help"
  - ask: "How do I join the union?"

greeting:
  - ask: "Hello"
  - ask: "Thank you very much"
  - ask: "Good evening!"
  - ask: "bye"
  - ask: "Hey, what's up?"
  - ask: "你好"

in_translation:
  - ask: "Was darf ein Hotel kosten?"
    document: de
    phrase: "140 Euro"
  - ask: "Wohin mit meinem Fahrrad?"
    document: de
    phrase: "Fahrräder"
  - ask: "¿Cuántos caracteres necesita la contraseña?"
    document: es
    phrase: "14 caracteres"
  - ask: "Какой длины должен быть пароль?"
    document: ru
    phrase: "14 символов"
  - ask: "年假要提前多久申请？"
    document: zh
    phrase: "提前两周"
  - ask: "发票什么时候提交？"
    document: zh
    phrase: "三十天"

not_in_translation:
  - ask: "Wer hat die Weltmeisterschaft gewonnen?"
  - ask: "Wie hoch ist die Rente?"
  - ask: "¿Hay un gimnasio en la oficina?"
  - ask: "Кто написал Войну и мир?"
  - ask: "长城有多长？"
  - ask: "怎么做红烧肉？"
