version: v2
lint:
  use:
    - STANDARD
    - COMMENT_MESSAGE
    - COMMENT_ENUM
    - COMMENT_RPC
    - COMMENT_SERVICE
# The strictest rules, which guard names as well as numbers: forms and archives store fields by name.
breaking:
  use:
    - FILE
  # 0.1.0 set none of these. They name generated code, and touch nothing that is stored or sent.
  except:
    - FILE_SAME_GO_PACKAGE
    - FILE_SAME_JAVA_MULTIPLE_FILES
    - FILE_SAME_JAVA_OUTER_CLASSNAME
    - FILE_SAME_JAVA_PACKAGE
