# Model-labelled questions, written once the constants of search were fixed. These give the published figures.
# Never tune on them. The last five kinds are about the two small folders.

paraphrase:
  - ask: "How does my script see what was typed after its name in the shell?"
    document: tutorial/stdlib
    phrase: "attribute as a list"
  - ask: "Does the logging package load all of its output classes into RAM?"
    document: howto/logging
    phrase: "only includes the basic handlers"
  - ask: "How do I decide which cells get wrapped in quotation marks in my export?"
    document: library/csv
    phrase: "Controls when quotes should be generated"
  - ask: "How do I make my JSON output readable, with nesting on separate rows?"
    document: library/json
    phrase: "will be pretty-printed with that indent level"
  - ask: "How do I get the details of every entry inside a zip?"
    document: library/zipfile
    phrase: "object for each member of the archive"
  - ask: "Is it OK to overwrite the underscore that holds the last result at the prompt?"
    document: tutorial/introduction
    phrase: "treated as read-only by the user"
  - ask: "When is memoizing a bad idea?"
    document: library/functools
    phrase: "cache functions with side-effects"
  - ask: "What's a fast way to compute the scalar product of two sequences?"
    document: library/itertools
    phrase: "efficient dot-product"
  - ask: "What must I define to write my own time zone class?"
    document: library/datetime
    phrase: "may need to implement the following methods"
  - ask: "If I rename the placeholder in the usage text, does the parsed field get renamed too?"
    document: library/argparse
    phrase: "only changes the *displayed* name"
  - ask: "Can I launch a program with additional Unix group memberships?"
    document: library/subprocess
    phrase: "setgroups() system call"
  - ask: "What is thrown inside a generator when it gets shut down?"
    document: library/exceptions
    phrase: "technically not an error"
  - ask: "How do I cap how many workers use the database at once?"
    document: library/threading
    phrase: "guard resources with limited capacity"
  - ask: "Must I say what kind of values each SQLite field holds?"
    document: library/sqlite3
    phrase: "specifying the data types is optional"
  - ask: "How do I spawn another copy of the same Python that is running now?"
    document: library/subprocess
    phrase: "launch the current Python interpreter again"
  - ask: "Should I prefer run or Popen?"
    document: library/subprocess
    phrase: "recommended approach to invoking subprocesses"
  - ask: "How do I find out the headers of a SELECT's result?"
    document: library/sqlite3
    phrase: "column names of the last query"
  - ask: "Which error do I get for listing the contents of a plain file as if it were a folder?"
    document: library/exceptions
    phrase: "something which is not a directory"
  - ask: "If one of the coroutines I gathered fails, do the rest stop?"
    document: library/asyncio-task
    phrase: "first raised exception is immediately propagated"
  - ask: "Is there a per-account hook that runs each time Python starts?"
    document: tutorial/appendix
    phrase: "affect every invocation of Python"
  - ask: "Why is a plain digest not good enough for storing login credentials?"
    document: library/hashlib
    phrase: "not resistant against brute-force attacks"
  - ask: "How can I store one third with no rounding error?"
    document: tutorial/floatingpoint
    phrase: "arithmetic based on rational numbers"
  - ask: "How do I get the default handler for uncaught thread errors back after replacing it?"
    document: library/threading
    phrase: "Holds the original value of"
  - ask: "What do I type to start Python after getting it from Microsoft's app shop?"
    document: tutorial/interpreter
    phrase: "command will be available"
  - ask: "How can a coroutine take back a request to abort it?"
    document: library/asyncio-task
    phrase: "successfully uncancelled"
  - ask: "How do I control how my object is restored when it is loaded from a pickle?"
    document: library/pickle
    phrase: "called with the unpickled state"
  - ask: "How do I ignore blanks inside the square brackets of an INI heading?"
    document: library/configparser
    phrase: "Whitespace is considered part of the section name"
  - ask: "Which object represents a single log entry?"
    document: howto/logging
    phrase: "Logging messages are encoded as instances"
  - ask: "What does the standard library offer for making websites?"
    document: faq/library
    phrase: "server-side and client-side web systems"
  - ask: "Why isn't my destructor run after an error was handled?"
    document: faq/programming
    phrase: "reference to the object still exists"
  - ask: "How many different symbols can Unicode hold?"
    document: howto/unicode
    phrase: "about 1.1 million values"
  - ask: "Can SQLite give me raw binary instead of decoded strings?"
    document: library/sqlite3
    phrase: "returns a text representation of it"
  - ask: "How do I output the line of column titles when saving dicts as CSV?"
    document: library/csv
    phrase: "Write a row with the field names"
  - ask: "Can a YAML parser read what json.dumps produces?"
    document: library/json
    phrase: "JSON is a subset of"
  - ask: "How much room is left on my drive?"
    document: library/shutil
    phrase: "Return disk usage statistics"
  - ask: "How do I pull separate pieces out of the text that a pattern matched?"
    document: howto/regex
    phrase: "dissect strings by writing a RE"
  - ask: "How do I print a number with only three digits behind the point?"
    document: tutorial/inputoutput
    phrase: "rounds pi to three places"
  - ask: "How do I turn seconds since the epoch into a calendar day and hour?"
    document: library/datetime
    phrase: "local date and time corresponding to the POSIX timestamp"
  - ask: "Can a tally go below zero or hold fractions?"
    document: library/collections
    phrase: "primarily designed to work with positive integers"
  - ask: "How do I dump instances of my own class as JSON?"
    document: library/json
    phrase: "To extend this to recognize other objects"
  - ask: "Are all items equally likely to be drawn if I give no odds?"
    document: library/random
    phrase: "selections are made with equal probability"
  - ask: "Can I use curly braces in the layout of my log lines?"
    document: howto/logging
    phrase: "the message format string is assumed to be compatible"

exact:
  - ask: "PYTHONEXECUTABLE"
    document: using/cmdline
    phrase: "envvar:: PYTHONEXECUTABLE"
  - ask: "Our Dockerfile has PYTHONPROFILEIMPORTTIME in it, why?"
    document: using/cmdline
    phrase: "envvar:: PYTHONPROFILEIMPORTTIME"
  - ask: "When does is_alive return False?"
    document: library/threading
    phrase: "method:: is_alive"
  - ask: "partial.keywords"
    document: library/functools
    phrase: "attribute:: partial.keywords"
  - ask: "How do I use functools.partial?"
    document: library/functools
    phrase: "function:: partial("
  - ask: "Path.mkdir options"
    document: library/pathlib
    phrase: "method:: Path.mkdir"
  - ask: "JSONDecodeError.pos"
    document: library/json
    phrase: "attribute:: pos"
  - ask: "What is ChainMap.parents?"
    document: library/collections
    phrase: "attribute:: parents"
  - ask: "itertools.cycle"
    document: library/itertools
    phrase: "function:: cycle"
  - ask: "What should I set isolation_level to?"
    document: library/sqlite3
    phrase: "attribute:: isolation_level"
  - ask: "SQLITE_OK"
    document: library/sqlite3
    phrase: "data:: SQLITE_OK"
  - ask: "Do I need __getnewargs__ in my class?"
    document: library/pickle
    phrase: "method:: object.__getnewargs__"
  - ask: "OrderedDict.popitem"
    document: library/collections
    phrase: "method:: popitem"
  - ask: "Please explain PurePath.parts"
    document: library/pathlib
    phrase: "attribute:: PurePath.parts"
  - ask: "randbytes"
    document: library/random
    phrase: "function:: randbytes"
  - ask: "I saw ZIP_STORED in a code review. What is that?"
    document: library/zipfile
    phrase: "data:: ZIP_STORED"
  - ask: "dispatch_table"
    document: library/pickle
    phrase: "attribute:: dispatch_table"
  - ask: "What does shutil.copyfile return?"
    document: library/shutil
    phrase: "function:: copyfile("
  - ask: "write_text"
    document: library/pathlib
    phrase: "method:: Path.write_text"
  - ask: "My test fails with TypeError: 'tuple' object does not support item assignment"
    document: tutorial/datastructures
    phrase: "'tuple' object does not support item assignment"
  - ask: "RuntimeError: unable to handle error"
    document: tutorial/errors
    phrase: "RuntimeError: unable to handle error"

off_topic:
  - ask: "How do I bake sourdough bread?"
  - ask: "Who wrote Pride and Prejudice?"
  - ask: "Why is my car making a squeaking noise?"
  - ask: "What is a good gift for a six-year-old?"
  - ask: "How do I renew my passport?"
  - ask: "Which is the longest river in Africa?"
  - ask: "How much sleep does an adult need?"
  - ask: "Can I return shoes without a receipt?"
  - ask: "What is the interest rate on a mortgage?"
  - ask: "How do I tune a guitar?"
  - ask: "Plan a weekend in Lisbon for me"
  - ask: "Why is the sky blue?"
  - ask: "How do I remove a tick from a cat?"
  - ask: "When is the next full moon?"
  - ask: "Nice to meet you!"
  - ask: "Quelle est la population du Canada ?"

near_topic:
  - ask: "How do I use useEffect in React?"
  - ask: "How do I write a migration in Rails?"
  - ask: "How do I add a dependency with Maven?"
  - ask: "How do I stream a response with FastAPI?"
  - ask: "What is a lifetime annotation in Rust?"
  - ask: "How do I resolve a merge conflict?"
  - ask: "How do I create an index in MongoDB?"
  - ask: "How do I fit a curve with SciPy?"
  - ask: "How do I read a file line by line in Perl?"
  - ask: "error TS2322: Type 'string' is not assignable to type 'number'"
  - ask: "How do I import existing resources into Terraform?"
  - ask: "How do I set a key's expiry in Redis?"
  - ask: "How do I extend a template in Jinja?"
  - ask: "How do I catch an exception in Kotlin?"
  - ask: "How do I detect faces with OpenCV?"
  - ask: "How do I restart a service with systemd?"

follow_up:
  - after: "What does PYTHONPATH do?"
    ask: "and PYTHONWARNINGS?"
    document: using/cmdline
    phrase: "envvar:: PYTHONWARNINGS"
  - after: "How do I copy a file with shutil?"
    ask: "What about moving one?"
    document: library/shutil
    phrase: "function:: move("
  - after: "What is a Counter?"
    ask: "How do I get its most frequent items?"
    document: library/collections
    phrase: "method:: most_common"
  - after: "How do I read a member of a zip archive?"
    ask: "And how do I add one?"
    document: library/zipfile
    phrase: "method:: ZipFile.write("
  - after: "What is a threading Lock?"
    ask: "How do I release it?"
    document: library/threading
    phrase: "Release a lock. This can be called from any thread"
  - after: "What is a set?"
    ask: "Is it ordered?"
    document: tutorial/datastructures
    phrase: "unordered collection with no duplicate"
  - after: "How do I format a datetime as ISO 8601?"
    ask: "and parse one?"
    document: library/datetime
    phrase: "datetime.fromisoformat(date_string)"

change_of_topic:
  - after: "What is a Counter?"
    ask: "Where do penguins live?"
  - after: "How do I copy a file with shutil?"
    ask: "And how do I cook rice?"
  - after: "What is a set?"
    ask: "Is that museum open on Sundays?"
  - after: "What is a threading Lock?"
    ask: "Who invented the telephone?"
  - after: "What does PYTHONPATH do?"
    ask: "What about the election?"
  - after: "How do I read a zip archive?"
    ask: "Is it snowing in Vienna?"

in_handbook:
  - ask: "How early must I request a holiday?"
    document: leave
    phrase: "two weeks ahead"
  - ask: "I woke up ill. Whom do I call?"
    document: leave
    phrase: "before ten in the morning"
  - ask: "Do fathers get time off for a newborn?"
    document: leave
    phrase: "sixteen weeks"
  - ask: "What can an external consultant bill for?"
    document: leave
    phrase: "invoice only the days"
  - ask: "How often can I stay home to work?"
    document: office
    phrase: "work from home"
  - ask: "How do I get past the barrier?"
    document: office
    phrase: "Use your badge"
  - ask: "Who wears a red lanyard?"
    document: office
    phrase: "red lanyard"
  - ask: "What is the daily food allowance on a trip?"
    document: expenses
    phrase: "meals 45 euros"
  - ask: "Good morning, what is the deadline for receipts?"
    document: expenses
    phrase: "within 30 days"
  - ask: "What is the help desk's phone number?"
    document: equipment
    phrase: "extension 4400"
  - ask: "How short can my password be?"
    document: equipment
    phrase: "14 characters"
  - ask: "My certificate ran out, what now?"
    document: equipment
    phrase: "renew it in the portal"

not_in_handbook:
  - ask: "Is health insurance included?"
  - ask: "How do I book a meeting room?"
  - ask: "Is overtime paid?"
  - ask: "Where can I smoke?"
  - ask: "When is the summer party?"
  - ask: "How do I ask for a promotion?"
  - ask: "What does form HR-77 do?"
  - ask: "Who is the fire warden?"
  - ask: "How high is Mont Blanc?"
  - ask: "What do you think?"
  - ask: "Can I get a company car?"
  - ask: "How do I knit a scarf?"

greeting:
  - ask: "Hey there"
  - ask: "Good afternoon"
  - ask: "Many thanks!"
  - ask: "See you later"
  - ask: "Cool, got it"
  - ask: "Hola"

in_translation:
  - ask: "Bis wann muss ich die Belege abgeben?"
    document: de
    phrase: "30 Tagen"
  - ask: "Wer bekommt meinen Urlaubsantrag?"
    document: de
    phrase: "Teamleitung"
  - ask: "¿Cuándo se bloquea la cuenta?"
    document: es
    phrase: "se bloquea"
  - ask: "За сколько нужно подать заявление на отпуск?"
    document: ru
    phrase: "две недели"
  - ask: "出差住酒店的上限是多少？"
    document: zh
    phrase: "一百四十欧元"
  - ask: "年假是带薪的吗？"
    document: zh
    phrase: "带薪年假"

not_in_translation:
  - ask: "Wann fährt der letzte Bus?"
  - ask: "Gibt es Weihnachtsgeld?"
  - ask: "¿Cómo se hace una paella?"
  - ask: "Какая завтра погода?"
  - ask: "熊猫吃什么？"
  - ask: "公司几点下班？"
