# Questions on this project, each with its MetricFlow query. A model wrote and labelled them.
- question: What is our total turnover to date, as one figure?
  metrics: [revenue]
- question: How many different people have ordered from us overall, whatever became of the order?
  metrics: [buyers]
- question: How many large open orders do we have in total?
  metrics: [large_open_orders]
- question: Across all orders, how many were gifts and how many had a coupon on them? Just the two totals.
  metrics: [gifts, coupons_used]
- question: What is the long wait on support tickets, taken over all of them?
  metrics: [long_wait]
- question: What was our turnover in each month?
  metrics: [revenue]
  group_by: [metric_time__month]
- question: How many orders were placed each week, whatever their status?
  metrics: [order_count]
  group_by: [metric_time__week]
- question: Show me gross sales and margin month by month.
  metrics: [gross_sales, margin]
  group_by: [metric_time__month]
- question: How many support requests came in each week?
  metrics: [ticket_count]
  group_by: [metric_time__week]
- question: How did EU sales go from month to month? Give me the amount for each.
  metrics: [eu_sales]
  group_by: [metric_time__month]
- question: Split our gross sales by order status.
  metrics: [gross_sales]
  group_by: [sale__state]
- question: For each priority, how many tickets were there and how many minutes did they take altogether?
  metrics: [ticket_count, minutes]
  group_by: [ticket__priority]
- question: How many customers are on our books in each segment, whether or not they have ordered?
  metrics: [customer_count]
  group_by: [customer__segment]
- question: What is the median amount of an order in each status?
  metrics: [median_amount]
  group_by: [sale__state]
- question: How much money did paid orders bring in from each customer segment?
  metrics: [revenue]
  group_by: [customer__segment]
- question: Break turnover down by region.
  metrics: [revenue]
  group_by: [customer__country__region]
- question: How many support tickets did we get from each region?
  metrics: [ticket_count]
  group_by: [customer__country__region]
- question: What margin did we make on all orders in each customer segment, as an amount?
  metrics: [margin]
  group_by: [customer__segment]
- question: Give me the number of distinct buyers for each region and month.
  metrics: [buyers]
  group_by: [customer__country__region, metric_time__month]
- question: How many slow, urgent tickets has each customer segment had?
  metrics: [slow_urgent_tickets]
  group_by: [customer__segment]
- question: What was the monthly turnover from trade customers?
  metrics: [revenue]
  group_by: [metric_time__month]
  where: "{{ Dimension('customer__segment') }} = 'trade'"
- question: How many orders have been refunded altogether?
  metrics: [order_count]
  where: "{{ Dimension('sale__state') }} = 'refunded'"
- question: What do gross sales to customers in the US add up to?
  metrics: [gross_sales]
  where: "{{ Dimension('country__region', entity_path=['customer']) }} = 'US'"
- question: How many high-priority tickets were opened in each month?
  metrics: [ticket_count]
  group_by: [metric_time__month]
  where: "{{ Dimension('ticket__priority') }} = 'high'"
- question: What was our total turnover in March 2024?
  metrics: [revenue]
  where: "{{ TimeDimension('metric_time', 'day') }} >= '2024-03-01' and {{ TimeDimension('metric_time', 'day') }} <= '2024-03-31'"
- question: How many orders used a coupon from 15 January to 15 February 2024, both days included? One total, please.
  metrics: [coupons_used]
  where: "{{ TimeDimension('metric_time', 'day') }} >= '2024-01-15' and {{ TimeDimension('metric_time', 'day') }} <= '2024-02-15'"
- question: Show gross sales by region for the first quarter of 2024.
  metrics: [gross_sales]
  group_by: [customer__country__region]
  where: "{{ TimeDimension('metric_time', 'day') }} >= '2024-01-01' and {{ TimeDimension('metric_time', 'day') }} <= '2024-03-31'"
- question: How many minutes in total went on tickets that retail customers opened in February 2024?
  metrics: [minutes]
  where: "{{ Dimension('customer__segment') }} = 'retail' and {{ TimeDimension('metric_time', 'day') }} >= '2024-02-01' and {{ TimeDimension('metric_time', 'day') }} <= '2024-02-29'"
- question: What is our overall order value, the turnover we get per order placed?
  metrics: [order_value]
- question: Put turnover and order value side by side for each customer segment.
  metrics: [revenue, order_value]
  group_by: [customer__segment]
- question: What fraction of our gross sales came from the EU in each month?
  metrics: [eu_share]
  group_by: [metric_time__month]
- question: What fraction of trade customers' orders ends up refunded, overall?
  metrics: [trade_refund_rate]
- question: What was the trade refund rate in each region?
  metrics: [trade_refund_rate]
  group_by: [customer__country__region]
- question: What is our cost share, in percent, for each month?
  metrics: [cost_share]
  group_by: [metric_time__month]
- question: How many hours does a ticket take on average, by priority?
  metrics: [hours_per_ticket]
  group_by: [ticket__priority]
- question: What fraction of all tickets were both slow and urgent, in each month?
  metrics: [slow_share]
  group_by: [metric_time__month]
- question: Show the running total of all our sales for each day from 1 to 14 February 2024, counting from the very first order.
  metrics: [running_sales]
  group_by: [metric_time__day]
  where: "{{ TimeDimension('metric_time', 'day') }} >= '2024-02-01' and {{ TimeDimension('metric_time', 'day') }} <= '2024-02-14'"
- question: For each month, by what amount did gross sales go up or down on the month before?
  metrics: [sales_growth]
  group_by: [metric_time__month]
- question: What was the closing cost for each month?
  metrics: [closing_cost]
  group_by: [metric_time__month]
- question: How much turnover do we make per customer on our books, in each segment?
  metrics: [revenue_per_customer]
  group_by: [customer__segment]
