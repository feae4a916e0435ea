package rowmill;

/**
 * What a product does in place of adding and multiplying, in the order of rowmill.h. Only PLUS_TIMES takes
 * complex values.
 */
public enum Semiring {
  PLUS_TIMES,
  MIN_PLUS,
  MAX_TIMES,
  /** Counts each entry's terms, as {@link ValueType#I64}. It reads no values. */
  PLUS_PAIR,
  /** Gives a graph. It reads no values. */
  PATTERN,
  PLUS_PLUS,
  PLUS_MIN,
  PLUS_MAX,
  PLUS_FIRST,
  PLUS_SECOND,
  MIN_TIMES,
  MIN_MIN,
  MIN_MAX,
  MIN_FIRST,
  MIN_SECOND,
  MIN_PAIR,
  MAX_PLUS,
  MAX_MIN,
  MAX_MAX,
  MAX_FIRST,
  MAX_SECOND,
  MAX_PAIR
}
