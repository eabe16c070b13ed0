"""The set phrases, in English and Chinese, by which a sentence says outright what it does and for how long."""

from memori_sql.text.sentences import pattern

_OUTPUT = r"""quer(?:y|ies)|questions?|report(?:s|ing)?|answers?|results?|outputs?|figures?|numbers|stats|tables?
    |charts?|rankings?|lists?|plots?|graphs?|sql|metrics?|analys[ei]s|dashboards?|calculations?"""
_FOR_GOOD = rf"""from now on|going forward|moving forward|from (?:here|this point) (?:on(?:wards?)?|forward)(?: out)?
    |henceforth|hereafter|(?:in|for|from) (?:all|every)(?: of| my| future)* (?:{_OUTPUT})"""
# These also end plain requests: "orders with a delivery date in the future".
LASTING = rf"{_FOR_GOOD}|from today(?: on)?|in (?:the )?future|by default|as a rule"
# "以后到期的贷款" and "国庆以后" speak of a date; "以后都……" sets a rule.
_ORDERS_ZH = """(?=[，,]|.{0,20}(?:均|一律|都)
    |.{0,12}(?:只|请|不[要再用按]|别|用|按|把|给|默认|总是|统一|排除|包[括含]|显示|保留))"""
LASTING_ZH = rf"""从现在起|从现在开始|从今以后|从今往后|从今天起|即日起
    |(?:今后|往后|(?:^|(?<=[，我你们那请的果表额名外])|(?<=对了))以后|以后(?=[都一请别给]|不[要用再])){_ORDERS_ZH}"""
FOR_NOW = rf"""(?:just |only )?(?:for now|for the (?:moment|time being)|(?:just )?for today(?=,| only)
    |(?:for|in|during) (?:the rest of )?this (?:session|conversation|chat))
    |(?:暂时|今天先){_ORDERS_ZH}|在?本次(?:会话|对话)中?"""
REMEMBER = r"""(?:please )?(?:remember|keep in mind|bear in mind|for the record|for future reference)
    (?: that\b| this(?: one)?:|:|,| [-–—]|(?= (?:our|my|the|i|we) ))|请?记住(?!密码)|记一?下"""
BY_THE_WAY = r"""(?:please )?(?:note|fyi|heads.up|for (?:your )?reference|worth (?:knowing|noting)|just so you know
    |for context)(?: that\b|:|,| [-–—]|(?= (?:our|my|the|i|we) ))|提醒(?:你)?一?下|顺便说一[句下]"""

ONCE = pattern(
    r"""\b(?:this time(?! (?:of|last|next|period|range|frame|zone))|(?:just )?this once|for once|one.off|one-time
    |on this occasion|in this instance|as an exception|^exceptionally(?=,| i | we )
    |(?:for|in|on) th(?:is|at) (?:one|query|question|report|request|run|export|chart|pull|calculation|analysis)
    (?! (?:period|type|date|year|month|week))|rather than (?:just|only) (?:my|our)|for a (?:sec\w*|moment|minute)
    |filters? and (?:re-?run|try|start over))\b|^(?:clear|remove|drop) (?:all |the )+filters\b
    |这一?[次回]|仅此一次|破[个次]?例|本次(?!会话|对话)|(?:筛选|过滤).{0,2}再跑"""
)
SUPPOSES = pattern(
    r"""(?:suppose|supposing|imagine|what if|if (?:we|i) (?:\w+[^e]ed|made|took)|if .* were
    |(?:i|we)(?:'m|'re| am| are| was| were)? (?:thought|thinking) (?:about|of) \w+ing)\b|假如|假设"""
)
SAID_TO_LAST = pattern(
    rf"""^(?:(?:ok|okay|so|and|also|but|please|actually|oh),? )*(?:{LASTING})\b(?! (?:to|until|till)\b)
    |\b(?:{_FOR_GOOD})\b(?! (?:to|until|till)\b|, by\b)
    |^(?:please )?(?:use|sort|order|round|exclude|include|limit|hide|format|filter|assume) .*\b(?:{LASTING})\W*$
    |{LASTING_ZH}"""
)
_POLITELY = (
    r"(?:(?:can|could|would|will) you |please |kindly |(?:i|we)(?: want| need|'d like"
    r"| would like) you to |you (?:should|must|can|may) |make sure (?:to|you) |be sure to |to )*"
)
RULE = pattern(
    rf"""^{_POLITELY}(?:always|never|don't ever|do not ever) (?!mind\b|seen\b|been\b|heard\b|\w+[^e]ed\b(?<!embed))
    |^(?:(?!who |that |which )[\w.'-]+ ){{1,6}}(?:should|must) (?:always|never)\b(?! have \w+ed)
    |^(?:whenever|every time|any time|each time) (?:i|we|you)\b.*,|^when (?:i|we) (?:ask|say)\b.*,
    |^(?:你|查询时，?|所有查询都?)?(?:总是|始终|永远|务必|每次都|千万不要|绝不)|一律|永远[不别]要?(?!住)|都必须
    |始终要"""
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

ROLE = pattern(
    r"""i(?:'m| am) (?:an?|the) (?:\w+ ){0,3}(?:analyst|manager|engineer|officer|scientist|lead|director)\b
    |my (?:name|role|team|job|region|time ?zone) is\b|我(?:叫|负责|在.+工作)"""
)
# These count whatever else the sentence looks like.
NEEDS_NO_CONTEXT = pattern(
    rf"(?:{LASTING}|{LASTING_ZH}|{FOR_NOW}|{REMEMBER}|(?:re)?define |always |only [a-z-]+ [a-z]+s\W*$)"
)

_A_MEMORY = r"""filters?|rules?|preferences?|definitions?|restrictions?|instructions?|requirement|default|term|formula
    |ban|exclusion|setting"""
_A_MEMORY_ZH = "规则|过滤|筛选|限制|定义|偏好|要求|口径|说法|规[矩定]|设[置定]|那条|那事"
NAMES_A_MEMORY = pattern(
    rf"\b(?:{_A_MEMORY}|(?:what|thing) i (?:said|told|asked)|your (?:notes|memory))\b|{_A_MEMORY_ZH}|之前说的|我说过"
)
_ANY_MORE = r"(?:anymore|any more|any longer)\b"
WITHDRAWAL = pattern(
    rf"""(?:^|[,:;] |\bso | [-–—] ){_POLITELY}(?:(?:stop|quit) \w+ing\b|(?:don't|do not|no need)\b.* {_ANY_MORE}
    |(?:forget|drop|remove|cancel|delete|clear|lift|scrap|undo|disregard|ignore|never mind)
    [ ][^,;]*\b(?:{_A_MEMORY}|what i (?:said|told))\b)
    |^{_POLITELY}(?:forget (?!(?:it|that|this|the) (?:last|chart|query|question))[^,]+$|no more [a-z ]+$)
    |^you (?:can|may) (?!run|try).* again$|^(?:i|we|you)(?:'m| am|'re| are)? no longer\b(?! see| get)
    |\bno (?:further |more )?need to (?:exclude|ignore|disregard|skip|filter|leave|restrict|limit)\b
    |^(?:i|we|you)(?:'m|'re| am| are)? (?:don't|do not|not)\b.* {_ANY_MORE}|\bno longer (?:applies|apply|holds
    |matters)\b
    |^(?:我们?|你)?(?:不再(?![^，]*的)|不要再|别再|不用再|不必再|不需要再|不[用必].+了$|停止(?![^，]*的)|忘掉|忘记)
    |^(?:取消|去掉|删[除掉]|撤[销回]).*(?:{_A_MEMORY_ZH})"""
)
AMENDMENT = pattern(
    r"""^(?!.*(?:\b(?:chart|table|export|report|list|column|axis)\b|名单|的[图表]))
    (?:(?:let's )?(?:change|update|set|raise|lower|bump) (?!it |that |this ).* to[ ]
    |(?:let's )?make (?!it |that |this )[\w -]+ (?:below|above|under|over|less|more|at|threshold|cut-?off)[ ]
    |(?:[\w-]+ ){1,4}(?:is now|now (?:starts?|begins?) at) |[把将].{2,14}(?:改[成为]|调整为)).*\d"""
)
NAMES_A_LEVEL = pattern(
    r"""\b(?:threshold|cut-?off|ceiling|limit|floor|bar|minimum|maximum|window|definition|redefined
    |now (?:starts?|begins?|needs?|requires?))\b|^(?:let's )?(?:change|update|set|raise|lower|move|bump|tighten|relax
    |make)\b
    |标准|阈值|门槛|口径|定义|[改调][成为到]"""
)
