"""The checks of dataset/label_checks.py on numbered classes, as LAMBDAs: an offset, and a sentinel."""

from string import digits

from xlconf.dataset.label_checks import MIN_EVIDENCE_ROWS, MIN_SENTINEL_GAP, MIN_SENTINEL_RATIO, SENTINEL_CODES
from xlconf.workbook.lambda_compiler import build_array_constant
from xlconf.worksheet_functions.lambda_labels import IS_INTEGER
from xlconf.worksheet_functions.lambda_steps import GET_ITEM, define_step

_FLAG_INTEGERS = define_step("flag_integers", t"LAMBDA(keys, MAP(keys, LAMBDA(key, 1*{IS_INTEGER}(key))))")
# As label_checks.are_offset, for the keys of integers.
_ARE_INTEGERS_OFFSET = define_step(
    "are_integers_offset",
    t"""LAMBDA(actual_row_keys, predicted_row_keys, actual_keys, predicted_keys, LET(
        row_count, ROWS(actual_row_keys),
        agreement, SUM(1*EXACT(actual_row_keys,predicted_row_keys)),
        find_predicted, LAMBDA(keys, MAP(predicted_keys, LAMBDA(key, 1*OR(EXACT(keys,key))))),
        is_offset_by, LAMBDA(difference, LET(
            shift_key, LAMBDA(key, (VALUE(key)+difference)&""),
            is_shifted, find_predicted(MAP(actual_keys, LAMBDA(key, shift_key(key)))),
            shifted_agreement, SUM(MAP(actual_keys,
                LAMBDA(key, SUM(EXACT(actual_row_keys,key)*EXACT(predicted_row_keys,shift_key(key)))))),
            OR(AND(MIN(is_shifted)=1, ROWS(actual_keys)=ROWS(predicted_keys), shifted_agreement>agreement),
                AND(shifted_agreement>MAX(row_count/2, 2*agreement),
                    OR(SUM(is_shifted*(1-find_predicted(actual_keys)))>0,
                        AND(MIN(is_shifted)=1, row_count>={MIN_EVIDENCE_ROWS})))))),
        OR(is_offset_by(1), is_offset_by(-1))))""",
)
# The text before the first digit and after the last one is the first key's. It is the same in all, as in class_3.
_ARE_AFFIXED_OFFSET = t"""LET(
    first_key, {GET_ITEM}(class_keys,1),
    indexes, SEQUENCE(LEN(first_key)),
    digit_indexes, IFERROR(0*FIND(MID(first_key,indexes,1), {digits})+indexes, 0),
    IF(MAX(digit_indexes)=0, FALSE, LET(
        prefix, LEFT(first_key, MIN(FILTER(digit_indexes,digit_indexes>0))-1),
        suffix, MID(first_key, MAX(digit_indexes)+1, LEN(first_key)),
        remove_affixes, LAMBDA(keys, MID(keys, LEN(prefix)+1, LEN(keys)-LEN(prefix&suffix))),
        is_affixed, LAMBDA(key, LET(middle, remove_affixes(key), IFERROR(AND(EXACT(key,prefix&middle&suffix),
            SUM(FIND(MID(middle,SEQUENCE(LEN(middle)),1), {digits}))>0), FALSE))),
        parse_keys, LAMBDA(keys, (1*remove_affixes(keys))&""),
        IF(AND(MAP(class_keys, LAMBDA(key, is_affixed(key)))), {_ARE_INTEGERS_OFFSET}(parse_keys(actual_row_keys),
            parse_keys(predicted_row_keys), parse_keys(actual_keys), parse_keys(predicted_keys)), FALSE))))"""
ARE_OFFSET = define_step(
    "are_offset",
    t"""LAMBDA(actual_row_keys, predicted_row_keys, actual_keys, predicted_keys, class_keys, IF(
        OR(MIN(ROWS(actual_keys),ROWS(predicted_keys))<2, ROWS(actual_keys)+ROWS(predicted_keys)=2*ROWS(class_keys)),
        FALSE, IF(MIN({_FLAG_INTEGERS}(class_keys))=1,
            {_ARE_INTEGERS_OFFSET}(actual_row_keys, predicted_row_keys, actual_keys, predicted_keys),
            {_ARE_AFFIXED_OFFSET})))""",
)

# Whether `candidate`, the lowest or the highest of `numbers`, is a sentinel.
_IS_SENTINEL = t"""LAMBDA(candidate, LET(
    key, candidate&"", others, FILTER(numbers, numbers<>candidate),
    gap, MIN(ABS(others-candidate)),
    is_predicted, OR(EXACT(predicted_keys,key)),
    is_code, OR(SUBSTITUTE(key,"9","")="", OR(EXACT(key, {build_array_constant(SENTINEL_CODES)})),
        candidate>{MIN_SENTINEL_RATIO}*ROWS(others)),
    AND(NOT(EXACT(key,positive_key)), MIN(others)>=0, MIN(others)<=1, MAX(others)<2*ROWS(others),
        IF(candidate=-1, AND(NOT(is_predicted), MIN(others)=0, OR(ROWS(others)>2, row_count>={MIN_EVIDENCE_ROWS})),
            IF(candidate<0, OR(gap>{MIN_SENTINEL_GAP}, NOT(is_predicted)),
                AND(gap>MAX({MIN_SENTINEL_GAP},MAX(others)), is_code, NOT(is_predicted)))))))"""
_HAS_NEGATIVE_AMONG_TEXT = t"""IF(AND(SUM(is_integer)=1, ROWS(actual_keys)>2), LET(
    key, {GET_ITEM}(FILTER(actual_keys,is_integer),1),
    AND(LEFT(key,1)="-", NOT(EXACT(key,positive_key)), NOT(OR(EXACT(predicted_keys,key))))), FALSE)"""
# As label_checks.find_sentinel, among the true labels.
HAS_SENTINEL = define_step(
    "has_sentinel",
    t"""LAMBDA(actual_keys, predicted_keys, positive_key, row_count, LET(
        is_integer, {_FLAG_INTEGERS}(actual_keys),
        IF(MIN(is_integer)=0, {_HAS_NEGATIVE_AMONG_TEXT}, LET(
            numbers, MAP(actual_keys, LAMBDA(key, VALUE(key))),
            is_sentinel, {_IS_SENTINEL},
            IF(ROWS(numbers)<3, FALSE, OR(is_sentinel(MIN(numbers)), is_sentinel(MAX(numbers))))))))""",
)
