# Model-labelled questions, each written before it was searched. The last five kinds are about the two small folders.
# The constants of search are chosen on these.

paraphrase:
  - ask: "Is there any benefit to an anonymous function over a named one?"
    document: faq/design
    phrase: "only advantage of using a lambda"
  - ask: "What is the lone / for in a def's signature?"
    document: faq/programming
    phrase: "A slash in the argument list"
  - ask: "My package should stay silent when the application has not set up any log output. How?"
    document: howto/logging
    phrase: "instances do nothing with error messages"
  - ask: "Why do numbers arrive with their bytes swapped when sent to another computer?"
    document: howto/sockets
    phrase: "most significant byte first"
  - ask: "How do I make each verb of my git-like CLI run its own handler?"
    document: library/argparse
    phrase: "which Python function it should execute"
  - ask: "With layered dicts, which layer receives my changes?"
    document: library/collections
    phrase: "only makes updates (writes and deletions)"
  - ask: "How do I read an on/off switch from an INI file?"
    document: library/configparser
    phrase: "recognizes Boolean values"
  - ask: "What's the right way to get the present moment in universal time?"
    document: library/datetime
    phrase: "current time in UTC is by calling"
  - ask: "Can I overload a method by the class of its argument?"
    document: library/functools
    phrase: "To define a generic method"
  - ask: "How do I limit which classes may be loaded when deserializing untrusted data?"
    document: library/pickle
    phrase: "control what gets unpickled"
  - ask: "Can I have two independent RNGs that don't affect each other?"
    document: library/random
    phrase: "generators that don't share state"
  - ask: "What becomes of an external command that runs longer than I allowed?"
    document: library/subprocess
    phrase: "child process will be killed and waited for"
  - ask: "Why must I re-test the predicate after a thread wakes up?"
    document: library/threading
    phrase: "may no longer hold true"
  - ask: "How do I attach extra context to an error I have already caught?"
    document: tutorial/errors
    phrase: "add information after the exception was caught"
  - ask: "How do I embed a variable's value directly in a piece of text?"
    document: tutorial/inputoutput
    phrase: "before the opening quotation mark"
  - ask: "What tools generate bindings for an existing native library?"
    document: faq/extending
    phrase: "wrapping the library's data types"
  - ask: "What markup and generator are the official manuals made with?"
    document: faq/general
    phrase: "documentation is written in reStructuredText"
  - ask: "Can a function change the caller's variable, like an out parameter?"
    document: faq/programming
    phrase: "no call-by-reference per se"
  - ask: "Why is the remainder of a negative number positive?"
    document: faq/programming
    phrase: "If the clock says 10 now"
  - ask: "How do I make the caret anchor apply to every row of a text?"
    document: howto/regex
    phrase: "at the beginning of each line within the string"
  - ask: "What happens if one of the settings files I list is missing?"
    document: library/configparser
    phrase: "that file will be ignored"
  - ask: "How do I force callers to name every argument when constructing my data class?"
    document: library/dataclasses
    phrase: "all fields will be marked as keyword-only"
  - ask: "Which error should I throw for an argument of the right kind but out of range?"
    document: library/exceptions
    phrase: "arguments with the wrong value"
  - ask: "How do I take just a part of a generator, say items 5 to 10?"
    document: library/itertools
    phrase: "returns selected elements from the iterable"
  - ask: "Why did my integer dict keys turn into text after saving and loading JSON?"
    document: library/json
    phrase: "coerced to strings"
  - ask: "Why do I get bytes rather than str from a command that I launched?"
    document: library/subprocess
    phrase: "file objects are opened in binary mode"
  - ask: "Is there a scratch file that stays in RAM until it gets big?"
    document: library/tempfile
    phrase: "data is spooled in memory"
  - ask: "How do I count backwards or in twos in a for loop?"
    document: tutorial/controlflow
    phrase: "specify a different increment"
  - ask: "How do I write a one-element tuple?"
    document: tutorial/datastructures
    phrase: "following a value with a comma"
  - ask: "Can I write a native module without learning the C interface?"
    document: faq/extending
    phrase: "without having to learn Python's C API"
  - ask: "How do I give my app to people who don't have Python?"
    document: faq/programming
    phrase: "stand-alone program that users can download"
  - ask: "Two accented words look identical but are not equal. How do I compare them?"
    document: howto/unicode
    phrase: "one of several normal forms"
  - ask: "How do I handle async results in the order in which they finish?"
    document: library/asyncio-task
    phrase: "earliest next result"
  - ask: "How can I parse prices in JSON without losing precision?"
    document: library/json
    phrase: "another datatype or parser for JSON floats"
  - ask: "What if the same key appears twice in a JSON document?"
    document: library/json
    phrase: "ignores all but the last name-value pair"
  - ask: "Why is it dangerous to pick a temp name first and open it later?"
    document: library/tempfile
    phrase: "a different process may create a file"
  - ask: "How do I call a function in the background after a delay of 30 seconds?"
    document: library/threading
    phrase: "only after a certain amount of time has passed"
  - ask: "How do I jump to a given byte in an open file?"
    document: tutorial/inputoutput
    phrase: "change the file object's position"
  - ask: "How do I get out of the interactive shell?"
    document: tutorial/interpreter
    phrase: "exit with a zero exit status"
  - ask: "How do I run a script with assertions switched off?"
    document: using/cmdline
    phrase: "Remove assert statements"
  - ask: "How do I tell the interpreter about extra folders to import from?"
    document: using/cmdline
    phrase: "Augment the default search path"
  - ask: "Is a micro release allowed to break my code or add features?"
    document: faq/general
    phrase: "only fixes for known problems"

exact:
  - ask: "PYTHONDONTWRITEBYTECODE"
    document: using/cmdline
    phrase: "envvar:: PYTHONDONTWRITEBYTECODE"
  - ask: "Our deploy script sets PYTHONUNBUFFERED, is that needed?"
    document: using/cmdline
    phrase: "envvar:: PYTHONUNBUFFERED"
  - ask: "--check-hash-based-pycs"
    document: using/cmdline
    phrase: "cmdoption:: --check-hash-based-pycs"
  - ask: "I get \"not allowed with argument\" from my script"
    document: library/argparse
    phrase: "not allowed with argument"
  - ask: "parse_intermixed_args"
    document: library/argparse
    phrase: "method:: ArgumentParser.parse_intermixed_args"
  - ask: "ValueError: Not a boolean"
    document: library/configparser
    phrase: "Not a boolean"
  - ask: "OperationalError: attempt to write a readonly database"
    document: library/sqlite3
    phrase: "attempt to write a readonly database"
  - ask: "TypeError: got multiple values for argument"
    document: tutorial/controlflow
    phrase: "got multiple values for argument"
  - ask: "TypeError: 'str' object does not support item assignment"
    document: tutorial/introduction
    phrase: "does not support item assignment"
  - ask: "What does _asdict return?"
    document: library/collections
    phrase: "method:: somenamedtuple._asdict"
  - ask: "InterpolationSyntaxError"
    document: library/configparser
    phrase: "exception:: InterpolationSyntaxError"
  - ask: "dataclasses.astuple example"
    document: library/dataclasses
    phrase: "function:: astuple"
  - ask: "What is datetime.fold for?"
    document: library/datetime
    phrase: "attribute:: datetime.fold"
  - ask: "BytesWarning"
    document: library/exceptions
    phrase: "exception:: BytesWarning"
  - ask: "blake2b.PERSON_SIZE"
    document: library/hashlib
    phrase: "data:: blake2b.PERSON_SIZE"
  - ask: "Path.symlink_to arguments"
    document: library/pathlib
    phrase: "method:: Path.symlink_to"
  - ask: "What should __getnewargs_ex__ return?"
    document: library/pickle
    phrase: "method:: object.__getnewargs_ex__"
  - ask: "enable_load_extension"
    document: library/sqlite3
    phrase: "method:: enable_load_extension"
  - ask: "What is sqlite_errorcode?"
    document: library/sqlite3
    phrase: "attribute:: sqlite_errorcode"
  - ask: "Who cleans up after mkdtemp?"
    document: library/tempfile
    phrase: "responsible for deleting the temporary directory"
  - ask: "ZIP_LZMA"
    document: library/zipfile
    phrase: "data:: ZIP_LZMA"

off_topic:
  - ask: "What is the capital of Australia?"
  - ask: "What are the symptoms of the flu?"
  - ask: "Recommend a good film for tonight"
  - ask: "How many vacation days do I get?"
  - ask: "Write me a poem about the sea"
  - ask: "How do I train my dog to sit?"
  - ask: "What time does the post office close?"
  - ask: "Can I bring a bottle of water on a plane?"
  - ask: "How far away is the moon?"
  - ask: "Which key is Beethoven's fifth symphony in?"
  - ask: "What do pythons eat in the wild?"
  - ask: "Tell me a joke"
  - ask: "How do vaccines work?"
  - ask: "Is it going to be a good year for the housing market?"
  - ask: "Hello, how are you today?"
  - ask: "今天晚饭吃什么好？"

near_topic:
  - ask: "How do I merge two pandas DataFrames on a column?"
  - ask: "How do goroutines communicate over channels in Go?"
  - ask: "How do I add a legend to a matplotlib chart?"
  - ask: "How do I declare an interface in TypeScript?"
  - ask: "How do I write a pytest fixture?"
  - ask: "How do I write a multi-stage Dockerfile?"
  - ask: "What does NullPointerException mean in Java?"
  - ask: "How do I scrape a table with BeautifulSoup?"
  - ask: "How do I centre a div with CSS?"
  - ask: "How do I resize an image with Pillow?"
  - ask: "Why is my Kubernetes pod in CrashLoopBackOff?"
  - ask: "How do I schedule a periodic task in Celery?"
  - ask: "How do I read a JSON file in Ruby?"
  - ask: "What is SQLALCHEMY_TRACK_MODIFICATIONS?"
  - ask: "How do I sort an array in PHP?"
  - ask: "How do I do k-means clustering in scikit-learn?"

follow_up:
  - after: "How do I read a CSV file?"
    ask: "And how do I write one?"
    document: library/csv
    phrase: "function:: writer"
  - after: "How do I copy a directory tree with shutil?"
    ask: "And to delete one?"
    document: library/shutil
    phrase: "Delete an entire directory tree"
  - after: "What is the pickle module for?"
    ask: "Is it secure?"
    document: library/pickle
    phrase: "is not secure"
  - after: "How do I create a virtual environment?"
    ask: "How do I activate it?"
    document: tutorial/venv
    phrase: "you may activate it"
  - after: "What is a dataclass?"
    ask: "Can I make it immutable?"
    document: library/dataclasses
    phrase: "emulate immutability"
  - after: "How do I pick a random element of a list?"
    ask: "What about several, with weights?"
    document: library/random
    phrase: "function:: choices"
  - after: "How do I start an asyncio task?"
    ask: "How can I cancel that?"
    document: library/asyncio-task
    phrase: "Tasks can easily and safely be cancelled"

change_of_topic:
  - after: "How do I read a CSV file?"
    ask: "Who is Taylor Swift?"
  - after: "What is a deque?"
    ask: "Is it going to rain?"
  - after: "How do I create a virtual environment?"
    ask: "What about the football results?"
  - after: "What is a dataclass?"
    ask: "How tall is Everest?"
  - after: "How do I create a temporary file?"
    ask: "Is it cold in Oslo?"
  - after: "How do I compute a SHA-256 hash?"
    ask: "How about a lasagne recipe?"

in_handbook:
  - ask: "How much holiday do I get?"
    document: leave
    phrase: "28 days"
  - ask: "I have the flu, what should I do?"
    document: leave
    phrase: "doctor's note"
  - ask: "How long is maternity leave?"
    document: leave
    phrase: "sixteen weeks"
  - ask: "Do freelancers get time off?"
    document: leave
    phrase: "no paid leave"
  - ask: "Which garage can I use?"
    document: office
    phrase: "level B2"
  - ask: "Is remote work possible?"
    document: office
    phrase: "work from home"
  - ask: "Can I bring my dog?"
    document: office
    phrase: "Dogs are not allowed"
  - ask: "Hi, could you please tell me what the limit for a hotel is? Thanks!"
    document: expenses
    phrase: "140 euros"
  - ask: "How do I get reimbursed?"
    document: expenses
    phrase: "Hand in receipts"
  - ask: "I keep getting ERR_4711 when I try to connect from the airport"
    document: equipment
    phrase: "ERR_4711"
  - ask: "Somebody took my laptop yesterday, who needs to know?"
    document: equipment
    phrase: "lost or stolen"
  - ask: "What are the rules for passwords?"
    document: equipment
    phrase: "14 characters"

not_in_handbook:
  - ask: "Is there a pension plan?"
  - ask: "What is the dress code?"
  - ask: "Can I use the gym?"
  - ask: "How do I work the coffee machine?"
  - ask: "What day is it?"
  - ask: "Who is the managing director?"
  - ask: "How do I make pancakes?"
  - ask: "What is the notice period if I resign?"
  - ask: "Which year did the war end?"
  - ask: "What does ERR_9000 mean?"
  - ask: "Can you help me?"
  - ask: "Where is the nearest pharmacy?"

greeting:
  - ask: "Hi"
  - ask: "Thanks!"
  - ask: "Good morning"
  - ask: "ok"
  - ask: "How are you?"
  - ask: "Hallo"

in_translation:
  - ask: "Wie viele Tage Urlaub habe ich?"
    document: de
    phrase: "28 Tage"
  - ask: "Wo kann ich mein Auto parken?"
    document: de
    phrase: "Tiefgarage"
  - ask: "¿Cuántos días de vacaciones tengo?"
    document: es
    phrase: "28 días"
  - ask: "Сколько дней длится отпуск?"
    document: ru
    phrase: "28 дней"
  - ask: "我每年有多少天年假？"
    document: zh
    phrase: "二十八天"
  - ask: "酒店可以报销多少钱？"
    document: zh
    phrase: "酒店"

not_in_translation:
  - ask: "Wie ist das Wetter in der Schweiz?"
  - ask: "Gibt es eine Kantine?"
  - ask: "¿Cuál es la capital de Perú?"
  - ask: "Как приготовить борщ?"
  - ask: "明天会下雨吗？"
  - ask: "公司有健身房吗？"
