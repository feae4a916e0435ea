package rowmill;

/** What an entry becomes, given its row of op(A) and its column of op(B), in the order of rowmill.h. */
public enum Score {
  /** It stays. */
  DOT,
  /** Divided by their norms. */
  COSINE,
  /** Divided by the sum of their squared norms less itself. */
  JACCARD,
  /** Their correlation, with the zeros that they do not store. */
  PEARSON,
  /** Divided by the mean of their squared norms. */
  DICE,
  /** As Jaccard's, with a weight for what the row has alone, and one for the column. */
  TVERSKY
}
