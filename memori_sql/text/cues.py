"""The words, in English and Chinese, by which a sentence shows how long it is meant to hold, and what it does."""

from memori_sql.text.sentences import pattern

_OUTPUT = (
    r"quer(?:y|ies)|questions?|report(?:s|ing)?|answers?|results?|outputs?|figures?|numbers|stats|tables?|charts?"
    r"|rankings?|lists?|plots?|graphs?|sql|metrics?|exports?|analys[ei]s|dashboards?|calculations?"
)
_FOR_GOOD = rf"""from now on|going forward|moving forward|from (?:here|this point) (?:on(?:wards?)?|forward)(?: out)?
    |henceforth|hereafter|(?:in|for|from) (?:all|every)(?: of| my| future)* (?:{_OUTPUT})"""
# These also end plain requests: "orders with a delivery date in the future".
LASTING = rf"{_FOR_GOOD}|from today(?: on)?|in (?:the )?future|by default|as a rule"
# "以后到期的贷款" asks for loans that fall due later; "以后都……" sets a rule.
_ORDERS_ZH = """(?=[，,]|.{0,20}(?:均|一律|都)|.{0,12}(?:只|请|不[要再用按]|别|用|按|把|给|默认|一律|总是|统一|排除
    |包[括含]|显示|保留))"""
LASTING_ZH = rf"从现在起|从现在开始|从今以后|从今往后|从今天起|即日起|(?<![\d年月日号点])(?:今后|以后|往后){_ORDERS_ZH}"
FOR_NOW = rf"""(?:just |only )?(?:for now|for the (?:moment|time being)|(?:just )?for today(?=,)
    |(?:for|in|during) (?:the rest of )?this (?:session|conversation|chat))
    |(?:暂时|今天先){_ORDERS_ZH}|在?本次(?:会话|对话)中?"""
REMEMBER = r"""(?:please )?(?:remember|keep in mind|bear in mind|note|fyi|heads.up|for the record
    |for (?:your )?reference
    |worth (?:knowing|noting)|just so you know|for context)(?: that\b| this(?: one)?:|:|,| [-–—]|(?= (?:our|my|the|i
    |we) ))
    |请?记住(?!密码)|记一?下|提醒(?:你)?一?下|顺便说一[句下]"""

ONCE = pattern(
    r"""\b(?:this time(?! (?:of|last|next|period|range|frame|zone))|(?:just )?this once|for once|one-off
    |(?:for|in|on) this (?:one|query|question|report|request|run|export|chart|pull|calculation|analysis)
    (?! (?:period|type|date|year|month|week))|rather than (?:just|only) (?:my|our))\b
    |这一?[次回]|仅此一次|本次(?!会话|对话)"""
)
SUPPOSES = pattern(
    r"""^(?:suppos(?:e|ing)|imagine|say|assuming|hypothetically|what if|pretend)\b|\bjust curious\b|\bwe might\b
    |^(?:try|rerun|redo)\b|^if\b.*\b(?:were|would)\b|^if (?:we|i) (?:\w+ed|made|cut|set|took)\b|^(?:假如|假设|要是)
    |^如果.*[会将]"""
)
OF_THE_MOMENT = pattern(
    r"""\b(?:today|tonight|tomorrow|yesterday|right now|at the moment|just now|this (?:morning|afternoon|evening|week
    |month)
    |last (?:night|week)|in (?:\w+ )?(?:minutes|an hour)|meeting|lunch|haha+|lol|ugh|wow|hmm+|sorry|apparently|thinks?
    |looks?(?! (?:at|after|up))|seems?|too (?:high|low|big|small|slow)|weird|odd|broken|wrong|try again|i meant?
    |you (?:\w+ed|got|left|forgot|have)|error|exception|timed out
    |(?:i|we) (?:can't|cannot|couldn't|found|need|want(?! you))|i've got|i (?:always|never) (?:forget|remember|mix)
    |hope|no way
    |thanks|appreciated?|never ?mind|can't be|quick|asap|asked for|due \w+day)\b
    |\b(?:th(?:at|is|ese|ose)|your) (?:last )?(?:numbers?|figures?|totals?|results?|rows|chart|query|join|list|answer)\b
    |^(?:that|this|it|these|those)(?:'s|'re| is| are| was| were)\b|^select .* from\b
    |今天|昨天|明天|刚才|[上下]午|[本上这]周|眼下|哈哈|报错|不好意思|有点|死了|开个?会|辛苦|我的意思是|这个?数
    |这[张份版句]|不对吧
    |我是说|不记得|记不住|从没见过|就是这个|临时|谢"""
)

SAID_TO_LAST = pattern(
    rf"""^(?:\w+,? ){{0,3}}(?:{LASTING})\b(?! (?:to|until|till)\b)|\b(?:{_FOR_GOOD})\b(?! (?:to|until|till)\b)
    |^(?:please )?(?:use|sort|order|round|exclude|include|limit|hide|format|filter|assume) .*\b(?:{LASTING})\W*$
    |{LASTING_ZH}"""
)
# These count only in a sentence that does not ask for data.
_HABITUAL = rf"""\b(?:in (?:the )?future|for good|permanently|indefinitely|at all times|no exceptions|across the board
    |(?:house|standing|general|ground|new|hard|golden) (?:rule|thing|request|instruction|order|preference)|habit
    |matter of policy|(?:our|company) policy|keep it (?:that|this) way|until further notice|as standard|automatically
    |(?:every|each|any) time|whenever|default(?:ing)? (?:\w+ )?to|(?<!change )(?:my|the|as|as the|our) default(?! rate)
    |by default(?= .)|(?:you|should|must) .* by default|remember to|(?:shouldn't|should not|mustn't|must not|not) ever
    |unless (?:i|we|told|otherwise|stated|specified|asked)|(?:if|when) (?:i|we) (?:don't|do not) \w+
    |(?:in|for|from|of|on|to|and|write) (?:all|every|any|each)(?: \w+){{0,2}} (?:{_OUTPUT})
    |(?:in|for|of|on) everything
    |(?:in|from) (?:my|our) (?:\w+ )?(?:{_OUTPUT})|for anything (?:about|on|involving)|when you (?:write|show|give|list)
    |(?:we|i) (?:leave out|exclude|ignore))\b
    |任何时候|每[次回](?!.*(?:了|吗)\W*$).*[都要带加]|每[张份个](?:表|报表|查询|图).*[都要]|凡是?.*[都请一]
    |只要(?:涉及|是查|问).*都
    |所有(?:的)?(?:查询|报表|结果|统计|分析)|(?:之后|后面|后续|接下来)的.{{1,8}}都|没有?(?:特别|特意)?(?:说|指明|指定
    |注明|写)
    |长期(?:有效|生效|这样|保持|按)|固定[成为用按]|规矩|省得|不用我再?(?:提醒|说)|一概|一律|统一[用按以使采]|记得总是
    |不管.*都
    |默认(?=情况|都|就|只|按|用|使用|显示|排除|不|查|看|取|给|带|加|是)|(?:默认|缺省).{{0,8}}(?:[换改]成|别用
    |改[为用])"""
HABITUAL = pattern(_HABITUAL)

_POLITELY = (
    r"(?:(?:can|could|would|will) you |please |kindly |(?:i|we)(?: want| need|'d like"
    r"| would like) you to |you (?:should|must|can|may) |make sure (?:to|you) |be sure to |to )*"
)
_CLAUSE = r"(?:^|[,:;] |\b(?:so|and|but) | [-–—] )"
RULE = pattern(
    rf"""{_CLAUSE}{_POLITELY}(?:always|never|don't ever|do not ever) (?!mind\b|seen\b|been\b|heard\b
    |\w+[^e]ed\b(?<!embed))
    |^(?:(?!who |that |which )[\w.'-]+ ){{1,6}}(?:should|must) (?:always|never)\b|(?<!as) always$|\bnever something\b
    |^(?:whenever|every time|any time|each time) (?:i|we|you)\b|^when (?:i|we) (?:ask|say)\b.*,
    |^(?:你|查询时，?|所有查询都?)?(?:总是|始终|一律|永远|务必|每次都|千万不要|绝不)|(?:一律|永远[不别]要?(?!住)
    |都必须|始终要)"""
)
PREFERENCE = pattern(
    r"""^(?:i|we)(?:'m| am|'re| are)? (?:(?:always|never|usually|generally) (?:want|need|use|look|like|report
    |exclude|include)
    |(?:only|just|mainly|mostly) (?:ever )?(?:interested|cares?|work|deal|look at|handle|cover|focus)|only ever
    |(?:interested|work|care|deal) only|(?:would |much |generally )?prefer|(?:work|deal) (?:\w+ly )?with|focus on
    |(?:don't|do not) care about|not interested in|like (?:my|to see)\b)
    |^(?:i|we)'d (?:prefer|rather)\b(?!.* (?:that|this|it)\b)|\bi'd (?:generally|always|usually) (?:prefer|rather)\b
    |^my preference is\b
    |^only (?!(?:the|those|these|that|show|list|include|give|return|use|in|for|from|top|first|last|if|when|one)\b)
    [a-z-]+ (?!ones)[a-z]+s$
    |^我们?(?:只关心|只关注|只负责|只对.+感兴趣|更?喜欢|偏好|习惯|主要(?:负责|关注)|不关心)"""
)

_A_MEMORY = r"""filters?|rules?|preferences?|definitions?|restrictions?|instructions?|requirement|default|term|formula
    |ban|exclusion|setting"""
_A_MEMORY_ZH = "规则|过滤|筛选|限制|定义|偏好|要求|口径|说法|规[矩定]|设[置定]|那条|那事"
NAMES_A_MEMORY = pattern(
    rf"\b(?:{_A_MEMORY}|(?:what|thing) i (?:said|told|asked)|your (?:notes|memory))\b|{_A_MEMORY_ZH}|之前说的|我说过"
)
WITHDRAWAL = pattern(
    rf"""{_CLAUSE}{_POLITELY}(?:(?:stop|quit) \w+ing\b|forget\b(?! (?:it|that|this|the) (?:last|chart|query|question))
    |never mind (?:the|my|about) |no (?:more(?! than)|need to)\b|no longer\b|unlearn\b
    |(?:drop|remove|cancel|delete|clear|lift|scrap|undo|disregard|ignore|retire|ditch|kill|withdraw|scratch|get rid of
    |bin|revoke|turn off|wipe)
    [ ](?:[^,;]*\b(?:{_A_MEMORY}|what i (?:said|told))\b)|(?:delete|wipe|scrap|retire|scratch) (?:it|that)\b)
    |^you (?:can|may) .* again$|^(?:i|we|you)(?:'m| am|'re| are)? no longer\b|\btake (?:\w+ ){{0,2}}back\b|\b(?:from
    |out of) your (?:notes|memory)\b
    |(?:\bnot|n't)\b.* (?:anymore|any more|any longer)\b
    |\bno longer (?:applies|apply|holds|needed|matters|required|necessary|true|valid|relevant|use\w*|want|need)\b
    |\b(?:{_A_MEMORY}) (?:is|are|has been|can be|can) (?:\w+ )?(?:lifted|obsolete|gone|go|dead|dropped|retired
    |cancell?ed)\b
    |(?:^|，|以后|今后|往后)(?:我们?|你)?(?:就|也)?(?:不再|不要再|别再|不用再|不必再|不需要再|不[用必].+了(?:$|，)
    |停止|忘掉|忘记)
    |(?:取消|去掉|删[除掉]|撤[销回]).*(?:{_A_MEMORY_ZH})|(?:{_A_MEMORY_ZH}|之前说的).*(?:取消|[去清]掉|删|撤
    |不[用要]了|忘)
    |作废|废[除止弃]|忘[了掉]吧|删[了掉]吧|当我没说|不用记"""
)

_LEVEL = (
    r"threshold|cut-?off|ceiling|(?:limit|floor|bar|minimum|maximum|window|definition)(?='s| is| to| has| should| for)"
)
_SETS = r"^(?:let's )?(?:change|update|set|raise|lower|move|bump|tighten|relax|make) (?!it |that |this )"
NAMES_A_LEVEL = pattern(rf"""\b(?:{_LEVEL})\b|{_SETS}|\bnow (?:starts|begins|needs|requires)\b|\bredefined\b
    |标准|阈值|门槛|口径|定义|[改调][成为到]""")
AMENDMENT = pattern(
    rf"""{_SETS}(?:.* to .*|[\w -]+ (?:(?:below|above|under|over|less|more|at) \D{{0,12}}|\W?))\d
    |\b(?:is|are) now .*\d|\b(?:is|are) \D{{0,20}}\d.* now\b|\bshould(?:'ve| have| now)? be(?:en)? \D{{0,20}}\d
    |\bnow (?:starts|begins|takes|needs|requires|kicks)\b.*\d|\b(?:re(?:defined|drawn|vised)|raised|lowered
    |tightened)\b.*\d
    |\b(?:{_LEVEL})\b.*\d|\d.*\bunder the new\b
    |\bone more condition\b|\w (?:also|now) (?:includes|covers|counts|excludes)\b|\bshould (?:also|now) \w+
    |\bshould\b.* (?:as well|too)\W*$|\bcounts? (?:towards?|as part of)\b|\bbeen (?:moved|added|merged) (?:in)?to\b
    |\b(?:is|are) now part of\b|^add .* to .*\b(?:definition|official\w*)\b
    |(?:改[成为到按]|调整?[成为到]|[提降升]到|放宽|收紧|应该是|应为|标准|阈值|门槛).*\d|新口径|(?:口径|定义
    |公式)(?:更新|调整|改|变)
    |也(?:划|算|归|计)[到入进]|再加一个"""
)
ABOUT_US = pattern(
    r"""^(?:(?:all )?our (?:\w+ ){1,3}(?:is|are|starts?|ends?|begins?|runs?|uses?|closes?|has|have|lasts?|opens?
    |resets?)
    |my (?:name|role|team|job|region|time ?zone) is
    |i(?:'m| am) (?:an?|the) (?:\w+ ){0,3}(?:analyst|manager|engineer|officer|scientist|lead|director|controller|head
    |owner|accountant|auditor|planner|coordinator|researcher|specialist|pm)|i(?:'m| am) (?:responsible for|in charge of)
    |i (?:work (?:in|at|for|on)|run|manage|lead|head|own|look after|oversee)
    |we (?:only |always |never |don't )?(?:use|operate|close|sell|ship|bill|trade|serve|offer
    |have (?:just |only )?(?:two|three|four|five|\d+))
    |we (?:acquired|moved|migrated|switched|launched)\b.* (?:19|20)\d\d)\b
    |^(?:我们|咱们?家?)(?:公司|部门|这边|医院|学校)?(?:的.{1,12}(?:是|从|在每)|.{0,6}(?:财年|每[月年周]|只有|一共有
    |有[两三四五\d]))
    |^as (?:the|an?|our) (?:\S+ ){1,3}i\b
    |^(?:我|本人)(?:主要|现在)?(?:叫|是?负责|在.+(?:工作|做)|是.{1,12}的)"""
)
ABOUT_THE_DATA = pattern(
    r"""(?:\b(?:tables?|columns?|fields?|schema|data|timestamps?|snapshot|ids?)\b|\w_\w).*
    \b(?:is|are) (?:\w+ly |all |only )?(?:stored|recorded|kept|in|deprecated|refreshed|rebuilt|updated|loaded)\b
    |(?:\b(?:tables?|columns?|fields?|data|snapshot)|\w_\w+)(?: in \w+)? (?:only |always |usually )?(?:joins|holds
    |stores|contains|refreshes|lags
    |starts|goes back|has one row|links|maps)\b|\bone row per\b|\bno (?:\w+ ){0,2}data (?:before|prior)\b
    |\bisn't a real\b|\bis (?:the|a) code for\b|^\w+_\w+ (?:is|has)\b|\bwere (?:re\w+|changed|merged) in (?:19|20)\d\d
    |[表库](?:里|中|只).*(?:表示|代表|保留)
    |(?:表里|表中).*\w.{0,3}是|(?:字段|表里|表中|列|\w_\w).*(?:存的|单位是|是.*的|表示|代表|关联|对应|的是)
    |数据.*(?:才开始|才有|不在|每[天晚周].*更新)|其实都?是"""
)
