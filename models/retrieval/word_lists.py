"""Model-written lists of English words whose gender or animacy is plain."""

from cuebank.models.words import word_set

MEN = word_set(
    "he him his himself bachelor baron bloke boy boyfriend bridegroom brother chap dad daddy duke "
    "earl emperor father fiance fiancé godfather grandfather grandpa grandson groom guy husband "
    "headmaster king lad landlord lord man monk mr nephew papa pope prince schoolboy sir son "
    "stepfather stepson uncle waiter widower"
)
WOMEN = word_set(
    "she her herself actress aunt ballerina baroness bride bridesmaid countess cowgirl dame "
    "daughter duchess empress fiancee fiancée gal girl girlfriend goddess godmother governess "
    "granddaughter grandma grandmother granny headmistress heiress heroine hostess housewife lady "
    "landlady lass madam maid maiden mama matron mistress mom mother mrs ms mum niece nun "
    "priestess princess queen schoolgirl seamstress sister stepdaughter stepmother stewardess "
    "waitress widow wife witch woman"
)
NOT_MEN = word_set(
    "abdomen acumen bitumen caiman freshman german human lumen omen ombudsman ottoman ramen "
    "regimen roman semen shaman specimen stamen talisman"
)
ANIMATE_PRONOUNS = word_set(
    "i me we us you who whom someone somebody anyone anybody everyone everybody nobody myself "
    "yourself ourselves yourselves"
)
INANIMATE_PRONOUNS = word_set(
    "it itself this that what which something anything everything nothing"
)
OPEN_PRONOUNS = word_set(
    "they them themselves these those one ones some all both each many most others"
)

# The examples from which the probes learn.
PEOPLE = word_set(
    "accountant acrobats architects athlete audience baby bakers banker barbers beggar bishops "
    "burglar butchers captain carpenters cashier child children clerks colleague composer cousins "
    "critics customer dancers dentist detectives diplomat doctors driver editor engineers farmer "
    "fishermen friends gardener girl guests historian hunters infant inspector journalists judge "
    "king lady lawyers librarian man mayor mechanic merchants monk mother musicians neighbour "
    "novelist nurses officer owner painter passengers patient peasants people pilots plumber poet "
    "prisoners professor pupils reporter sailors scientist secretary senators servant shepherd "
    "singer soldiers stranger students surgeon tailor teacher teenagers thief tourists uncle "
    "victim villagers visitor waitress widow witness women workers"
)
ANIMALS = word_set(
    "ants bear bees birds camel cat cattle cow crow deer dog dogs dolphins donkey eagle elephants "
    "fox frog goat horse horses kitten lion lizards monkey mouse owl pig puppy rabbits rats salmon "
    "shark sheep snake spider squirrel tiger turtle whales wolves"
)
THINGS = word_set(
    "accident advice airport album alarm anger apples argument bag banana barn basket battery "
    "bicycle blanket boats books bottle boxes bread bridge building butter cabinets cake camera "
    "candle cars castle chair cheese city clock cloud coat coffee computer container contract "
    "cup curtains decision desert desk disease doors drawer election engine fence finger floor "
    "flowers forest garden gloves grass guitar hammer heart heater helicopter highway hill "
    "hospital house idea island jacket journey keys kitchen knee knife ladder lake lamp law "
    "letters machine magazine medicine meeting mirror money morning mountain movie mushroom "
    "newspaper oak office oven painting paper pencil photograph piano plan plate poem poster price "
    "printer problem rain report rice river road roof room rope rose rumour sand school ship shoes "
    "shoulder slogan song soup stone storm story street sugar table theory ticket toaster tomato "
    "tower toy tractor train trees truck village wall war water week window wine "
    "africa boston california chicago china egypt france germany london spain texas tokyo"
)

MALE_NAMES = word_set(
    "aaron adam adrian ahmed alan albert alexander alfred andrew andy anthony arnold arthur barry "
    "bart ben benjamin bernard bill billy bob bobby brad brandon brian bruce bryan carl carlos "
    "charles christopher clarence colin craig dan daniel danny darren dave david dennis derek dick "
    "don donald doug douglas dylan ed eddie edgar edward eric ernest ethan eugene evan frank fred "
    "frederick gareth gary gavin geoffrey george gerald gordon graham greg gregory harold harry "
    "henry herbert howard hugh ian isaac ivan jack jacob jake james jason jeff jeffrey jeremy "
    "jerry jim jimmy joe joel john johnny jonathan jose joseph josh joshua juan justin keith ken "
    "kenneth kevin kyle larry lawrence leo leonard lewis liam louis luke malcolm marcus mark "
    "martin matt matthew michael mike mohammed nathan neil nicholas nick nigel noah norman oliver "
    "oscar owen patrick paul pete peter phil philip ralph raymond richard rick rob robert roger "
    "ron ronald roy russell ryan samuel scott sean simon stanley stephen steve steven stuart ted "
    "theodore thomas tim timothy toby todd tom tommy tony trevor victor vincent walter warren "
    "wayne will william zachary"
)
FEMALE_NAMES = word_set(
    "abigail alice alison allison amanda amber amelia amy angela ann anna anne annie audrey "
    "barbara becky beth betty bonnie brenda carla carol caroline carolyn catherine cathy charlotte "
    "cheryl chloe christina christine cindy claire clara cynthia daisy dana debbie deborah denise "
    "diana diane donna doris dorothy edith elaine eleanor elizabeth ella ellen emily emma erica "
    "erin eva eve fatima fiona frances gina gloria grace hannah harriet heather heidi helen holly "
    "irene isabel isabella jackie jane janet janice jasmine jennifer jenny jessica jill joan "
    "joanna joanne josephine joyce judith judy julia julie karen kate katherine kathleen kathy "
    "katie kimberly laura lauren lily linda lisa liz lois louise lucy lydia maggie margaret maria "
    "marie marilyn martha mary megan melanie melissa michelle miranda molly monica nancy naomi "
    "natalie nicole nina nora olivia pam pamela patricia paula peggy rachel rebecca rita rosa rose "
    "ruth sally samantha sandra sara sarah sharon sheila shirley sophia sophie stacy stephanie sue "
    "susan suzanne sylvia tanya teresa theresa tiffany tina valerie vanessa vera veronica vicky "
    "victoria virginia wendy yvonne zoe"
)
